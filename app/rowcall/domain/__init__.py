"""The nouns, the settings and the errors. Imports nothing else of Rowcall."""
