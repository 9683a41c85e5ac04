"""One object a task. It parses and formats labels, and names its target, its metrics and its columns.

Other code asks the object, and never compares a task's name. ``registry`` lists the tasks.
"""
