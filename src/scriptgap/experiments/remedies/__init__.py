"""The remedies: a file for each, named in `experiments/names.py`."""
