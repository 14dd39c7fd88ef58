"""Wrong answers that each make one usual mistake. A learner's function that behaves like one gets its name.

A lab's module has a table for each exercise, `USUAL[solution] = {concept: {name: wrong answer}}`. The concept
is what to understand, and the name ends a sentence that starts with the function's name. A wrong answer is an
`edit` of the solution, or a function if it takes another approach. If two are equally like the learner's, the
earlier is named. No judge uses them, so they cannot change a mark. Read them with `misconceptions_of`.
"""
