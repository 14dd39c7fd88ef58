"""The stand-in for Claude. It only ever quotes the request, so what it forgets is what you left out."""
