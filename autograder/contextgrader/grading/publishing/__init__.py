"""What a run leaves for people to read and import.

`publish` works out each student's `standing`, takes in the `marking_sheets`, and writes the `review` list,
`feedback`, `exports` and the `report`. `pages` renders the HTML.
"""
