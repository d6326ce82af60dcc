"""A problem that is only a folder of samples and a few options."""
