{#- Every metric, with the model and the column that hold its similarities. -#}
{% macro all_metrics() %}
    {% set found = [
        {'name': 'ktcos', 'title': 'Cosine', 'model': 'pair_similarity', 'column': 'cosine'},
        {'name': 'ktkt', 'title': "Kendall's tau", 'model': 'pair_similarity', 'column': 'kendall_tau'},
        {'name': 'ktstd', 'title': 'Standardised cosine', 'model': 'pair_similarity',
            'column': 'standardized_cosine', 'analysis': 'geometry'},
    ] %}
    {% for name in wordtrace.own_metrics() %}
        {% if name in found | map(attribute='name') %}
            {% do exceptions.raise_compiler_error('The metric ' ~ name ~ ' is built in. Rename your model.') %}
        {% endif %}
        {% do found.append({'name': name, 'title': name, 'model': name, 'column': 'similarity'}) %}
    {% endfor %}
    {% set chosen = [] %}
    {% for each in found if not each.analysis or wordtrace.wants(each.analysis) %}
        {% do chosen.append(each) %}
    {% endfor %}
    {{ return(chosen) }}
{% endmacro %}
