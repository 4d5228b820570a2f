"""Reading what a build has published: connections, queries, the summary and the export."""
