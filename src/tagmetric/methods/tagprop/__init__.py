"""TagProp (Guillaumin et al. 2009): a softmax vote of neighbours, fitted by leave-one-out likelihood."""
