"""One folder for each study, with its keys, its run, its words and its figures."""
