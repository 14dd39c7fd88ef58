"""Reading and writing what people send and receive. Nothing here knows about a course."""
