"""Networks and classical heads that classify chips."""
