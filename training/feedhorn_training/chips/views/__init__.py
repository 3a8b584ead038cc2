"""Random views of training chips, for the two kinds of chips that the robust recipe tells apart."""
