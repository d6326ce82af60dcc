"""Tasks of the IOI's Task Preparation System: source folders, and exports for CMS."""
