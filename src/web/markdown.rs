//! An organiser's Markdown as HTML that can run nothing and load nothing.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use url::Url;

/// A link within the site counts as `https`.
fn is_safe(address: &str) -> bool {
    let resolved = Url::parse("https://site.invalid/").and_then(|site| site.join(address));
    resolved.is_ok_and(|url| matches!(url.scheme(), "http" | "https" | "mailto"))
}

/// The page has its own headings above the text's.
fn lowered(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

/// Raw HTML is shown as text, an image becomes a link, and a link that is not safe keeps only its text.
pub fn markdown(text: &str) -> Markup {
    let mut open_links = Vec::new();
    let tame = |event| match event {
        Event::Html(raw) | Event::InlineHtml(raw) => Some(Event::Text(raw)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id }) => {
            let is_kept = is_safe(&dest_url);
            open_links.push(is_kept);
            is_kept.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
        }
        Event::End(TagEnd::Link | TagEnd::Image) => open_links.pop()?.then_some(Event::End(TagEnd::Link)),
        Event::Start(Tag::Heading { level, id, classes, attrs }) => {
            Some(Event::Start(Tag::Heading { level: lowered(level), id, classes, attrs }))
        }
        Event::End(TagEnd::Heading(level)) => Some(Event::End(TagEnd::Heading(lowered(level)))),
        // Alignment is written as a style attribute, which the site's security policy refuses.
        Event::Start(Tag::Table(_)) => Some(Event::Start(Tag::Table(Vec::new()))),
        other => Some(other),
    };
    let mut rendered = String::new();
    let events = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    pulldown_cmark::html::push_html(&mut rendered, events.filter_map(tame));
    html! { div.prose { (PreEscaped(rendered)) } }
}

#[cfg(test)]
mod tests {
    use super::markdown;

    fn rendered(text: &str) -> String {
        markdown(text).into_string().replace('\n', "").replace(r#"<div class="prose">"#, "").replace("</div>", "")
    }

    #[test]
    fn ordinary_markdown_works() {
        assert_eq!(
            rendered("# Rules\n**No** [help](/games/nim), <ada@example.org>"),
            r#"<h3>Rules</h3><p><strong>No</strong> <a href="/games/nim">help</a>, <a href="mailto:ada@example.org">ada@example.org</a></p>"#
        );
        assert!(rendered("|a|\n|-:|\n|1|").contains("<td>1</td>"));
    }

    #[test]
    fn nothing_can_run_or_load() {
        assert_eq!(rendered("<script>x()</script>"), "<p>&lt;script&gt;x()&lt;/script&gt;</p>");
        assert_eq!(rendered("a <img src=x onerror=y>"), "<p>a &lt;img src=x onerror=y&gt;</p>");
        assert_eq!(rendered("![a](https://example.org/a.png)"), r#"<p><a href="https://example.org/a.png">a</a></p>"#);
        for link in [
            "[a](javascript:x)",
            "[a](JaVa&#9;Script:x)",
            "[a](< data:text/html,x>)",
            "![a](vbscript:x)",
            "[a]\n\n[a]: javascript:x",
        ] {
            assert_eq!(rendered(link), "<p>a</p>", "{link}");
        }
    }
}
