package car

func mapping(Options) (feature, error) { return feature{}, nil }
