"""Recorded replies of a small open model, so that lessons show a real one and still run offline.

`store` keeps them, `api.open_model` serves them to the SDK, and `experiments` holds the requests.
`python -m contextlab.recordings` records them again. See docs/open-model.md.
"""

OPEN_MODEL = "smollm2-1.7b-instruct"
