{#- Whether study.yml switches on any of these analyses. -#}
{% macro wants() %}
    {% set chosen = adapter.dispatch('chosen', 'wordtrace')()['analyses'] %}
    {{ return(varargs | select('in', chosen) | list | length > 0) }}
{% endmacro %}

{#- The study's own models that study.yml names under `metrics`. -#}
{% macro own_metrics() %}
    {{ return(adapter.dispatch('chosen', 'wordtrace')()['metrics']) }}
{% endmacro %}

{#- `wordtrace ingest` overrides this, in the study's .wordtrace/macros. -#}
{% macro default__chosen() %}
    {{ return({'analyses': [], 'metrics': []}) }}
{% endmacro %}
