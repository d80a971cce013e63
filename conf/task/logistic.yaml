name: logistic
dim: null  # the length of variances or covariance, or else 2
covariance: null  # the identity
variances: null  # sigma2 for each coefficient
theta_mean: 1.0
penalty: 1.0
