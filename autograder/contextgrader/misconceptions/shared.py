"""Concepts that several labs' misconceptions use."""

EXACT_FIT = "A size that equals the limit still fits. Only a larger size is too large."
KEEP_GOING = "Skip an item that is too large, and go on. A smaller one may still fit."
MINUS_ZERO = "-0 is 0. So items[-0:] is the whole list, and items[:-0] is empty."
NEGATIVE_INDEX = "A negative index counts from the end of the list. Stop the index at 0."
STABLE_SORT = "Sort by the score alone, highest first. Python's sort then keeps equal scores in order."
USE_COUNT = "The caller chooses how text is counted."
