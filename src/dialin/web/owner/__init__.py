"""The dashboard, and `Study`'s methods over HTTP."""
