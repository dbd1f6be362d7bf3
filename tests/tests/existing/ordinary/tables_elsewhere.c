const double elsewhere[3] = {1, 0.5, 0.25};
