"""One module for each comparison that verify.py makes."""
