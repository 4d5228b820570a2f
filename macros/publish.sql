{#- Tells the plugin which tables a run is about to replace. -#}
{% macro announce() %}
    {% if execute and flags.WHICH in ('run', 'build', 'retry', 'seed', 'snapshot') %}
        {% do wordtrace.call_plugin('wordtrace_start', selected_resources | list) %}
    {% endif %}
{% endmacro %}

{#- Hands a run's results to the plugin, which publishes the tables that are up to date. -#}
{% macro publish(results) %}
    {% if execute and results
        and flags.WHICH in ('run', 'build', 'test', 'retry', 'seed', 'snapshot') %}
        {% set nodes = [] %}
        {% for node in graph.nodes.values()
            if node.resource_type in ('model', 'seed', 'snapshot', 'test') %}
            {% set columns = {} %}
            {% for column in node.columns.values() %}
                {% do columns.update({column.name: column.description}) %}
            {% endfor %}
            {% do nodes.append({
                'id': node.unique_id, 'kind': node.resource_type,
                'package': node.package_name, 'file': node.original_file_path,
                'name': node.name, 'alias': node.alias, 'schema': node.schema,
                'relation': node.relation_name,
                'code': local_md5(node.checksum.checksum ~ (node.config | dictsort)),
                'parents': node.depends_on.get('nodes', []),
                'description': node.description, 'columns': columns,
            }) %}
        {% endfor %}
        {% set outcomes = {} %}
        {% for result in results %}
            {% do outcomes.update({result.node.unique_id: result.status.value}) %}
        {% endfor %}
        {% set verdict = wordtrace.call_plugin('wordtrace_publish', {
            'nodes': nodes, 'outcomes': outcomes,
            'full_refresh': flags.FULL_REFRESH, 'broken_metrics': var('broken_metrics', []),
        }) %}
        {% do log('wordtrace: ' ~ verdict, info=true) %}
    {% endif %}
{% endmacro %}

{% macro call_plugin(function, argument) %}
    {% set text = tojson(argument) | replace("'", "''") %}
    {{ return(run_query("select " ~ function ~ "('" ~ text ~ "')")[0][0]) }}
{% endmacro %}
