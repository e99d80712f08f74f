{# Each model's belief about each unit, as a mean and a standard deviation. `simplicity` is the
   order in which models are preferred when their errors cannot be told apart. #}
{% macro backtest_predictions(family, parts, options) %}
    {% set common = {"per": "part_of", "fit_where": "fits"} %}
    {% if family.noise_model is defined %}
        {% do common.update({"variances": options.variances}) %}
    {% endif %}
    {% set likelihood = family.likelihood.method %}
    {% set models = [
        [likelihood, "", "true", {"method": eb_sql.option_word(likelihood)}],
        [
            "volume",
            "_regression",
            "true",
            {"covariates": ["ln(size)"], "on_invalid": eb_sql.option_word("null")},
        ],
    ] %}
    {# A stored macro cannot know what it will be given, so it fits the unwanted on no rows #}
    {% if options.parent %}
        {% do models.append(
            [
                "nested",
                "_nested",
                "nested",
                {"parent": eb_sql.key_parts("ancestry", options.parent)},
            ]
        ) %}
    {% endif %}
    {% if options.covariates %}
        {% set terms = eb_sql.packed_covariates(options.covariates).unpacked %}
        {% do models.append(
            [
                "covariates",
                "_regression",
                "regressed",
                {"covariates": terms, "on_invalid": options.on_invalid},
            ]
        ) %}
    {% endif %}
    {# A model keeps every column that it is given, so give each only what it needs #}
    {% set needed = "id, part_of, fits, x1, x2" ~ (", x3" if family.inputs[2:] else "") %}
    {% set also = {"volume": ", size", "nested": ", ancestry", "covariates": ", terms"} %}
    with
        eb__for_moments as (
            select {{ needed }}, sqrt(unit_noise / size) as raw_se from {{ parts }}
        ),
        eb__moments as {{ eb_sql.once() }} (
            {{ eb_sql.backtest_fit(family, "", "eb__for_moments", common) }}
        )
        {% for model, variant, wanted, own in models %}
            ,
            eb__for_{{ model }} as (
                select {{ needed ~ also.get(model, "") }} from {{ parts }} where {{ wanted }}
            )
        {% endfor %}
    select id, 'raw' as model, 7 as simplicity, eb_raw as m, raw_se as sd
    from eb__moments
    union all
    select id, 'overall', 6, eb_prior_mean, 0
    from eb__moments
    union all
    select id, 'moments', 1, eb_estimate, eb_sd
    from eb__moments
    {% for model, variant, wanted, own in models %}
        union all
        select id, '{{ model }}', {{ loop.index + 1 }}, eb_estimate, eb_sd
        from ({{ eb_sql.backtest_fit(family, variant, "eb__for_" ~ model, dict(common, **own)) }})
    {% endfor %}
{% endmacro %}

{# These three differ inside a stored macro, which calls the stored models. #}
{% macro backtest_fit(family, variant, table, options) %}
    {% set inputs = ["x1", "x2", "x3"][: family.inputs | length] %}
    {{ adapter.dispatch("model_call", "eb_sql")(family.name ~ variant, table, inputs, options) }}
{% endmacro %}
{% macro default__model_call(name, table, inputs, options) %}
    {{ eb_sql[name](table, *inputs, **options) }}
{% endmacro %}

{% macro option_word(word) %}
    {{ return(adapter.dispatch("option_word", "eb_sql")(word)) }}
{% endmacro %}
{% macro default__option_word(word) %} {{ return(word) }} {% endmacro %}

{# The covariates `packed` into one value, and `unpacked` from the column `terms`. #}
{% macro packed_covariates(covariates) %}
    {{ return(adapter.dispatch("packed_covariates", "eb_sql")(covariates)) }}
{% endmacro %}
{% macro default__packed_covariates(covariates) %}
    {% set values, terms = [], {} %}
    {% for name, expression in (eb_sql.named_covariates(covariates) if covariates else []) %}
        {% do values.append("try(" ~ eb_sql.number(expression) ~ ")") %}
        {% do terms.update({name: "terms[" ~ loop.index ~ "]"}) %}
    {% endfor %}
    {{
        return(
            {
                "packed": "[" ~ values | join(", ") ~ "]::double[]",
                "unpacked": terms,
                "given": "true",
            }
        )
    }}
{% endmacro %}
