{#- DuckDB can't spill the lists that a ranking needs, so a model that ranks every checkpoint's pairs
    selects one batch of `int_batches`. dbt builds it on the first, and this hook adds the others. -#}
{% macro add_other_batches(batches) %}
    {% if execute %}
        {% for row in run_query('select distinct batch from ' ~ batches ~ ' where batch > 0 order by 1') %}
            set variable batch = {{ row[0] }};
            insert into {{ this }} {{ model['compiled_code'] }};
        {% endfor %}
    {% endif %}
    reset variable batch
{% endmacro %}
