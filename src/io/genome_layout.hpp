// The tables of genome tools: BED, GTF, GFF and VCF. They are tab-separated and never quoted, may have any
// number of comment lines, and apart from VCF have standard column names in place of a header.
#pragma once

#include "io/layout.hpp"

namespace condjoin {

enum class GenomeFormat { bed, gtf, gff3, vcf };

// `extension` is in lower case. GFF before version 3 has the columns of GTF.
std::optional<GenomeFormat> genome_format_of(std::string_view extension);

// If `hints.has_header`, a line of names is looked for just above the data: VCF's #CHROM line, or the one
// that some tools add to the other formats. Without one, the result has no names and no header.
TextLayout find_genome_layout(const OpenText& open, GenomeFormat format, const LayoutHints& hints,
                              const FileLabel& file);

// The names that the format's specification gives to its first columns.
std::span<const std::string_view> standard_names(GenomeFormat format);

// The names that these formats and their tools use for the same column as `name`, such as start and
// chromStart. Empty if there are none.
std::span<const std::string_view> genome_synonyms(std::string_view name);

}  // namespace condjoin
