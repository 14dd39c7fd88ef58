"""Learning alone: a folder of lessons and labs, progress in it, and ways to move or reset the work."""

DOWNLOAD_URL_VARIABLE = "CONTEXTLAB_DOWNLOAD_URL"  # the server tells its kernels where "Download my work" is
