"""One folder a method. Its `estimator` learns a model: a record of arrays that scores new images."""
