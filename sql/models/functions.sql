-- Lists every function, with its kind, signature, options and traits.
--
-- `kind` is `detector`, `table` (any other table function) or `scalar`. `runs_as` is `sql` for
-- a function that needs no Python at run time. [Traits](contract.md#traits) say how a detector
-- departs from the common contract.
--
-- Traits: summary
CREATE MACRO outlier.functions(
) AS TABLE SELECT unnest(@functions, max_depth := 2);
