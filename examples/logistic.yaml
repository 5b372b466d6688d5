# Any scikit-learn classifier, with its grid, is a method:
# snakemake --cores 2 --configfile config/toy.yaml examples/logistic.yaml
methods: [logistic, crm15, jec]
models:
  logistic:
    class: sklearn.linear_model.LogisticRegression
    label: Logistic regression
    features: [embedding]
    settings: {class_weight: balanced}
    grid: {C: [1, 10]}
