-- Histogram-based outlier score: how rare each of a row's values is, summed over the columns.
--
-- Choose it for a quick look at many columns of mixed types. It judges each column alone, so it
-- cannot see a broken relation between two.
--
-- Score: the sum over the columns of `-ln(density of the row's bin)` (Goldstein and Dengel 2012).
-- A category's density is its share of the rows. A number's is its bin's share divided by the
-- bin's width in IQRs. Bins are about `6 n^(-1/3)` IQRs wide at the median, and widen in
-- proportion to the distance further out, so a far value has a low density and cannot stretch the
-- other bins. An empty bin counts as half a row.
--
-- Default cut: the fitted rows' mean score, plus `min(3, ln n - 1.3)`, plus 2.5 standard
-- deviations. Each column adds the variance of its scores, leaving out rows that are alone in their
-- bin, and at least a normal column's 1/2. A group needs 12 rows, and a baseline needs two.
--
-- Cost: linear.
--
-- Traits: mixed
CREATE MACRO outlier.hbos(
    @columns
    @detector
) AS TABLE FROM query(outlier._binned_rule(@call,
    summary := outlier._median_and_quartiles(),
    bin := 'CASE WHEN {spread} <= {noise}
                 THEN sign({deviation}) * 100 * outlier._bins_per_fold(__outlier_peers)
                 ELSE floor(0.5 + 1e-9 + outlier._bins_per_fold(__outlier_peers)
                            * asinh(least(greatest({deviation} / {spread} / 2, -1e300),
                                1e300))) END',
    score := 'ln(greatest(__outlier_peers, 1) / greatest({count}, 0.5e0))
              + coalesce(outlier._log_width({bin}, outlier._bins_per_fold(__outlier_peers)), 0)',
    total := '[[columns+: {score}]]',
    is_joint := false,
    profile := 'sum({score} * {count} / __outlier_peers) AS part,
        greatest(0.5, sum(CASE WHEN {count} > 1 THEN {count} * {score} * {score} END)
        / sum(CASE WHEN {count} > 1 THEN {count} END)
        - pow(sum(CASE WHEN {count} > 1 THEN {count} * {score} END)
              / sum(CASE WHEN {count} > 1 THEN {count} END), 2)) AS variance',
    cut := '__outlier_part + least(3, ln(greatest(__outlier_peers, 1)) - 1.3)
            + 2.5 * sqrt(__outlier_variance)',
    needed := CASE WHEN baseline IS NOT NULL THEN 2 WHEN top IS NOT NULL THEN 3 ELSE 12 END));

-- Bin i is centred on 2 sinh(i / m) IQRs from the median, so far out there are m to each e-fold.
CREATE MACRO outlier._bins_per_fold(peers) AS greatest(1, cbrt(peers) / 3);

CREATE MACRO outlier._log_width(bin, m) AS ln(4 * sinh(0.5 / m) * cosh(bin / m));
