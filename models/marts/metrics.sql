-- One row per metric: the built-in ones, then the study's own.
{% for metric in wordtrace.all_metrics() %}
    {% if not loop.first %}union all{% endif %}
    select
        '{{ metric.name }}' as metric,
        '{{ metric.title | replace("'", "''") }}' as title,
        {{ loop.index }} as position,
        '{{ ref(metric.model).identifier | replace("'", "''") }}' as similarity_table,
        '{{ metric.column }}' as similarity_column
{% endfor %}
