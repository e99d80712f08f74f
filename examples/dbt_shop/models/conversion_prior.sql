-- Fitted on the first week only, so that scores from different days can be compared.
{{ eb_sql.rate_prior(ref("first_week"), successes="orders", trials="views", per="category") }}
