package topic

// Confidential keeps the password from `carctl bus watch` and the page's traffic view.
func (Join) Confidential() {}
