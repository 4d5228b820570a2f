create macro cosine(a, b) as
case
    when list_count(a) = len(a) and list_count(b) = len(b)
        then nullif(
            list_dot_product(a::double[], b::double[])
            / sqrt(list_dot_product(a::double[], a::double[]))
            / sqrt(list_dot_product(b::double[], b::double[])),
            'nan'::double
        )
end;
