//! The page, whose sections are rewritten one at a time.

use std::fs;
use std::path::Path;

use anyhow::Result;

pub const PATH: &str = "docs/benchmarks.md";
const METHOD: &str = "## Method\n";

pub fn update(path: &Path, sections: &[String]) -> Result<()> {
    let old = if path.exists() {
        fs::read_to_string(path)?
    } else {
        "# Benchmarks\n\n".to_owned()
    };
    let new = with_sections(&old, sections);
    Ok(crashproof_cache::replace(
        path,
        format!("{}\n", new.trim_end()).as_bytes(),
    )?)
}

/// An earlier page, in which these sections take the place of those with their headings.
fn with_sections(page: &str, sections: &[String]) -> String {
    sections.iter().fold(page.to_owned(), |page, section| {
        let heading = section.split_inclusive('\n').next().unwrap_or_default();
        let place = match page.find(heading) {
            Some(start) => {
                start
                    ..page[start..]
                        .find("\n## ")
                        .map_or(page.len(), |at| start + at + 1)
            }
            None => page
                .find(METHOD)
                .map_or(page.len()..page.len(), |at| at..at),
        };
        format!("{}{section}\n{}", &page[..place.start], &page[place.end..])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_replaces_its_own_or_goes_before_the_method() {
        let page = "# Page\n\n## A\n\nold\n\n## Method\n\ntext\n";
        let new = ["## A\n\nnew\n", "## B\n\nmore\n"].map(String::from);
        assert_eq!(
            with_sections(page, &new),
            "# Page\n\n## A\n\nnew\n\n## B\n\nmore\n\n## Method\n\ntext\n"
        );
    }
}
