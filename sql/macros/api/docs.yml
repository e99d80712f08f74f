# What `dbt docs` shows. An argument is described where it first appears, and reused by name.
version: 2

macros:
  - name: rate
    description: "Shrink rates of successes out of trials, one row per unit (beta-binomial)."
    arguments:
      - &source {name: source, type: any, description: "A ref(), a source(), the name of a CTE, or a subquery in parentheses."}
      - &successes {name: successes, type: string, description: "SQL for the number of successes."}
      - &trials {name: trials, type: string, description: "SQL for the number of trials."}
      - &per {name: per, type: any, description: "SQL for the segment, or a list. Each segment is treated on its own."}
      - &level {name: level, type: float, description: "Width of the credible interval. Default: 0.95."}
      - &method {name: method, type: string, description: "moments, naive, or by likelihood: mle (rate, count) or reml (mean, effect). Regressions take only the likelihood, and nested models only moments."}
      - &plug_in {name: plug_in, type: bool, description: "Treat the fitted prior as known, as textbooks do. Default: false, or as stored."}
      - &fit_where {name: fit_where, type: string, description: "A SQL condition. Only these rows fit the prior; all rows are scored."}
      - &on_invalid {name: on_invalid, type: string, description: "'error' (the default), or 'null' to keep impossible rows without estimates."}
      - &alpha {name: alpha, type: float, description: "With beta, a prior to use instead of fitting one."}
      - &beta {name: beta, type: float, description: "With alpha, a prior to use instead of fitting one."}
  - name: count
    description: "Shrink events per exposure, one row per unit (gamma-Poisson)."
    arguments:
      - *source
      - &events {name: events, type: string, description: "SQL for the number of events."}
      - &exposure {name: exposure, type: string, description: "SQL for the time, population or expected events."}
      - *per
      - *level
      - *method
      - *plug_in
      - *fit_where
      - *on_invalid
      - *alpha
      - *beta
  - name: mean
    description: "Shrink means of ratings or measurements, one row per unit (normal-normal)."
    arguments:
      - *source
      - &mean {name: mean, type: string, description: "SQL for the unit's mean."}
      - &n {name: n, type: string, description: "SQL for the unit's number of values."}
      - &variance {name: variance, type: string, description: "SQL for the unit's sample variance, NULL when n is 1."}
      - *per
      - *level
      - *method
      - *plug_in
      - *fit_where
      - *on_invalid
      - &prior_mean {name: prior_mean, type: float, description: "With prior_sd, a prior to use instead of fitting one."}
      - &prior_sd {name: prior_sd, type: float, description: "With prior_mean, a prior to use instead of fitting one."}
      - &variances {name: variances, type: string, description: "Each unit's variance: moderated (the default), pooled or own."}
  - name: effect
    description: "Shrink estimates that have standard errors, one row per unit (normal-normal)."
    arguments:
      - *source
      - &estimate {name: estimate, type: string, description: "SQL for the estimate."}
      - &se {name: se, type: string, description: "SQL for its standard error."}
      - *per
      - *level
      - *method
      - *plug_in
      - *fit_where
      - *on_invalid
      - *prior_mean
      - *prior_sd
  - name: rate_by
    description: "Count each unit's successes in raw rows, and shrink its rate."
    arguments:
      - *source
      - &unit {name: unit, type: any, description: "SQL for the thing being estimated, or a list of such expressions."}
      - &outcome {name: outcome, type: string, description: "SQL that is true or 1 for a success."}
      - *per
      - *level
      - *method
      - *plug_in
      - *fit_where
      - *on_invalid
      - *alpha
      - *beta
  - name: count_by
    description: "Total each unit's events and exposure in raw rows, and shrink their ratio."
    arguments: [*source, *unit, *events, *exposure, *per, *level, *method, *plug_in, *fit_where, *on_invalid, *alpha, *beta]
  - name: mean_by
    description: "Average each unit's values in raw rows, and shrink its mean."
    arguments:
      - *source
      - *unit
      - &value {name: value, type: string, description: "SQL for the rating or measurement."}
      - *per
      - *level
      - *method
      - *plug_in
      - *fit_where
      - *on_invalid
      - *prior_mean
      - *prior_sd
      - *variances
  - name: rate_prior
    description: "Fit the prior for rates: one row per segment, to store and apply later."
    arguments: [*source, *successes, *trials, *per, *method, *plug_in, *fit_where, *on_invalid, *alpha, *beta]
  - name: count_prior
    description: "Fit the prior for event rates: one row per segment, to store and apply later."
    arguments: [*source, *events, *exposure, *per, *method, *plug_in, *fit_where, *on_invalid, *alpha, *beta]
  - name: mean_prior
    description: "Fit the prior for means: one row per segment, to store and apply later."
    arguments: [*source, *mean, *n, *variance, *per, *method, *plug_in, *fit_where, *on_invalid, *prior_mean, *prior_sd, *variances]
  - name: effect_prior
    description: "Fit the prior for effects: one row per segment, to store and apply later."
    arguments: [*source, *estimate, *se, *per, *method, *plug_in, *fit_where, *on_invalid, *prior_mean, *prior_sd]
  - name: rate_apply
    description: "Shrink rates toward a stored prior."
    arguments:
      - *source
      - &priors {name: priors, type: any, description: "A table made by the matching _prior macro, on any engine."}
      - *successes
      - *trials
      - *per
      - *level
      - *plug_in
      - *on_invalid
  - name: count_apply
    description: "Shrink event rates toward a stored prior."
    arguments: [*source, *priors, *events, *exposure, *per, *level, *plug_in, *on_invalid]
  - name: mean_apply
    description: "Shrink means toward a stored prior."
    arguments: [*source, *priors, *mean, *n, *variance, *per, *level, *plug_in, *on_invalid]
  - name: effect_apply
    description: "Shrink effects toward a stored prior."
    arguments: [*source, *priors, *estimate, *se, *per, *level, *plug_in, *on_invalid]
  - name: rate_nested
    description: "Shrink rates toward their parent's, and parents toward the whole."
    arguments:
      - *source
      - *successes
      - *trials
      - &parent {name: parent, type: any, description: "SQL for the unit's group, or a list of up to three, nearest first."}
      - *per
      - *level
      - *method
      - *plug_in
      - *fit_where
      - *on_invalid
  - name: count_nested
    description: "Shrink event rates toward their parent's, and parents toward the whole."
    arguments: [*source, *events, *exposure, *parent, *per, *level, *method, *plug_in, *fit_where, *on_invalid]
  - name: mean_nested
    description: "Shrink means toward their parent's, and parents toward the whole."
    arguments: [*source, *mean, *n, *variance, *parent, *per, *level, *method, *plug_in, *fit_where, *on_invalid, *variances]
  - name: effect_nested
    description: "Shrink effects toward their parent's, and parents toward the whole."
    arguments: [*source, *estimate, *se, *parent, *per, *level, *method, *plug_in, *fit_where, *on_invalid]
  - name: rate_regression
    description: "Shrink rates toward a prior that depends on covariates. Not on Spark."
    arguments:
      - *source
      - *successes
      - *trials
      - &covariates {name: covariates, type: any, description: "A list of numeric SQL expressions, or a dictionary of them by name."}
      - *per
      - *level
      - *method
      - *plug_in
      - *fit_where
      - *on_invalid
  - name: count_regression
    description: "Shrink event rates toward a prior that depends on covariates. Not on Spark."
    arguments: [*source, *events, *exposure, *covariates, *per, *level, *method, *plug_in, *fit_where, *on_invalid]
  - name: mean_regression
    description: "Shrink means toward a prior that depends on covariates. Not on Spark."
    arguments: [*source, *mean, *n, *variance, *covariates, *per, *level, *method, *plug_in, *fit_where, *on_invalid, *variances]
  - name: effect_regression
    description: "Shrink effects toward a prior that depends on covariates. Not on Spark."
    arguments: [*source, *estimate, *se, *covariates, *per, *level, *method, *plug_in, *fit_where, *on_invalid]
  - name: rate_regression_prior
    description: "Fit a regression prior for rates: one row per segment and term. Not on Spark."
    arguments: [*source, *successes, *trials, *covariates, *per, *method, *plug_in, *fit_where, *on_invalid]
  - name: count_regression_prior
    description: "Fit a regression prior for event rates: one row per segment and term. Not on Spark."
    arguments: [*source, *events, *exposure, *covariates, *per, *method, *plug_in, *fit_where, *on_invalid]
  - name: mean_regression_prior
    description: "Fit a regression prior for means: one row per segment and term. Not on Spark."
    arguments: [*source, *mean, *n, *variance, *covariates, *per, *method, *plug_in, *fit_where, *on_invalid, *variances]
  - name: effect_regression_prior
    description: "Fit a regression prior for effects: one row per segment and term. Not on Spark."
    arguments: [*source, *estimate, *se, *covariates, *per, *method, *plug_in, *fit_where, *on_invalid]
  - name: rate_regression_apply
    description: "Shrink rates toward a stored regression prior."
    arguments: [*source, *priors, *successes, *trials, *covariates, *per, *level, *plug_in, *on_invalid]
  - name: count_regression_apply
    description: "Shrink event rates toward a stored regression prior."
    arguments: [*source, *priors, *events, *exposure, *covariates, *per, *level, *plug_in, *on_invalid]
  - name: mean_regression_apply
    description: "Shrink means toward a stored regression prior."
    arguments: [*source, *priors, *mean, *n, *variance, *covariates, *per, *level, *plug_in, *on_invalid]
  - name: effect_regression_apply
    description: "Shrink effects toward a stored regression prior."
    arguments: [*source, *priors, *estimate, *se, *covariates, *per, *level, *plug_in, *on_invalid]
  - name: rate_backtest
    description: "Compare raw rates and each model on held-out trials, or on a later period. DuckDB only."
    arguments:
      - *source
      - *successes
      - *trials
      - *per
      - *level
      - *fit_where
      - *on_invalid
      - *covariates
      - *parent
      - &seed {name: seed, type: int, description: "Chooses which data are held out. Default: 0."}
      - &later_successes {name: later_successes, type: string, description: "The successes of a later period, to predict."}
      - &later_trials {name: later_trials, type: string, description: "The trials of a later period, to predict."}
  - name: count_backtest
    description: "Compare raw event rates and each model on held-out exposure, or on a later period. DuckDB only."
    arguments:
      - *source
      - *events
      - *exposure
      - *per
      - *level
      - *fit_where
      - *on_invalid
      - *covariates
      - *parent
      - *seed
      - &later_events {name: later_events, type: string, description: "The events of a later period, to predict."}
      - &later_exposure {name: later_exposure, type: string, description: "The exposure of a later period, to predict."}
  - name: mean_backtest
    description: "Compare raw means and each model on held-out measurements, or on a later period. DuckDB only."
    arguments:
      - *source
      - *mean
      - *n
      - *variance
      - *per
      - *level
      - *fit_where
      - *on_invalid
      - *variances
      - *covariates
      - *parent
      - *seed
      - &later_mean {name: later_mean, type: string, description: "The mean of a later period, to predict."}
      - &later_n {name: later_n, type: string, description: "The n of a later period, to predict."}
      - &later_variance {name: later_variance, type: string, description: "The variance of a later period, to predict."}
  - name: effect_backtest
    description: "Compare raw estimates and each model on a split of their precision, or on a later period. DuckDB only."
    arguments:
      - *source
      - *estimate
      - *se
      - *per
      - *level
      - *fit_where
      - *on_invalid
      - *covariates
      - *parent
      - *seed
      - &later_estimate {name: later_estimate, type: string, description: "The estimate of a later period, to predict."}
      - &later_se {name: later_se, type: string, description: "The se of a later period, to predict."}
  - name: check
    description: "Say whether a result has enough units, ignores volume, or has a prior of the wrong shape. DuckDB only."
    arguments:
      - &result {name: result, type: any, description: "The output of a model macro, as a ref() or the name of a CTE."}
      - &size {name: size, type: string, description: "SQL for the trials, exposure, n or se that the model used."}
      - *per
  - name: above
    description: "Add eb_prob, the probability of being above a threshold, and eb_qvalue."
    arguments:
      - *result
      - &threshold {name: threshold, type: any, description: "A number, or SQL for one."}
      - *per
  - name: below
    description: "Add eb_prob, the probability of being below a threshold, and eb_qvalue."
    arguments: [*result, *threshold, *per]
  - name: rank
    description: "Add eb_rank, eb_expected_rank and eb_prob_top. DuckDB only."
    arguments:
      - *result
      - &top {name: top, type: int, description: "How many places eb_prob_top is about. Default: 10."}
      - *per
      - &ascending {name: ascending, type: bool, description: "Rank the lowest unit first."}
  - name: versus
    description: "Compare with a control: eb_prob_better, eb_diff with its interval, and eb_expected_loss. DuckDB only."
    arguments:
      - *result
      - &control {name: control, type: string, description: "A SQL condition that picks each segment's control row."}
      - *per
      - *level
  - name: test_prior_fitted
    description: Fails for each segment of a prior table whose status is not allowed, and if it is empty.
    arguments:
      - &model {name: model, type: relation, description: "The prior table under test."}
      - {name: allowed, type: "list[string]", description: "Statuses that pass. Default: ok and no_spread."}
  - name: test_enough_units
    description: Fails for each segment whose prior was fitted on too few units, and if there is none.
    arguments:
      - *model
      - {name: at_least, type: int, description: "Default: 10."}
  - name: test_prior_stable
    description: Fails for each segment whose prior has drifted from a stored one, or is in only one table.
    arguments:
      - *model
      - {name: stored, type: relation, description: "The earlier prior table."}
      - {name: mean_shift, type: float, description: "How far the mean may move, in stored standard deviations. Default: 0.5."}
      - {name: sd_ratio, type: float, description: "By what factor the standard deviation may grow or shrink. Default: 2."}
