"""Model bundles: folders of data that hold no code."""
