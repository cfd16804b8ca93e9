"""The validation of the library: its methods and their rivals, set against a known truth."""
