"""From a mended notebook to saved marks.

The `examiner` takes one submission through it: `marks` gives the points, `reasons` explains those lost, and
`tampering` looks for tricks. `model_answers` are marked before the class, and `copies` sought after it.
"""
