"""SAR scenes. Each product's module finds its own files among those of a request."""
