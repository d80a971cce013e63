# Three questions that no closed form answers.
study: collection
recipes:
  - estimated_weights
  - other_learners
  - fedavg_rounds
