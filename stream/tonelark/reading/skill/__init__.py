"""The features of a reading, and the estimate of skill that follows from them."""
