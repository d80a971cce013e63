name: lasso
alpha: 0.1
