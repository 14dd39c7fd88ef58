"""From what a site or a student sent to a folder under `submitted/`. `steps` takes these in order:

1. `roster` reads a class list, and `enrolment` adds it to the course.
2. `receiving` keeps each upload. `sites` splits a download by sender, and `contents` finds its labs.
3. `senders` tells whose it is, unless the instructor says so in the `assign_file`.
4. `filing` puts each student's newest upload in place.
"""
