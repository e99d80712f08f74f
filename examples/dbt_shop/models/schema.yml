version: 2

models:
  - name: conversion_prior
    description: What conversion rates are usual in each category.
    data_tests:
      - eb_sql.prior_fitted
      - eb_sql.enough_units:
          arguments: {at_least: 50}

  - name: current_prior
    data_tests:
      - eb_sql.prior_stable:
          arguments: {stored: ref('conversion_prior')}

  - name: daily_scores
    description: Each product's conversion rate on each day, shrunk toward the stored prior.
    columns:
      - name: eb_estimate
        data_tests: [not_null]
