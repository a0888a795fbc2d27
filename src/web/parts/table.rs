//! Tables that fit a phone without losing anything: the columns that have no room there go on a line under each row.

use maud::{Markup, Render, html};

#[derive(Clone, Copy, PartialEq)]
enum OnPhone {
    Column,
    /// Under the row, after its title.
    Labelled,
    /// Under the row.
    Bare,
    Hidden,
}

struct Column<'a, T> {
    title: &'a str,
    class: &'static str,
    on_phone: OnPhone,
    cell: Box<dyn Fn(&'a T) -> Markup + 'a>,
}

/// Each column has a title, the classes of its cells, and a function that fills them.
pub struct Table<'a, T> {
    rows: &'a [T],
    columns: Vec<Column<'a, T>>,
}

impl<'a, T> Table<'a, T> {
    pub fn of(rows: &'a [T]) -> Self {
        Self { rows, columns: Vec::new() }
    }

    pub fn column<R: Render>(self, title: &'a str, class: &'static str, cell: impl Fn(&'a T) -> R + 'a) -> Self {
        self.add(OnPhone::Column, title, class, cell)
    }

    /// On a phone it goes under the row, with its title.
    pub fn figure<R: Render>(self, title: &'a str, class: &'static str, cell: impl Fn(&'a T) -> R + 'a) -> Self {
        self.add(OnPhone::Labelled, title, class, cell)
    }

    /// On a phone it goes under the row, where it is clear without its title.
    pub fn detail<R: Render>(self, title: &'a str, class: &'static str, cell: impl Fn(&'a T) -> R + 'a) -> Self {
        self.add(OnPhone::Bare, title, class, cell)
    }

    /// A picture of numbers that another column gives. A phone leaves it out.
    pub fn drawing(self, title: &'a str, cell: impl Fn(&'a T) -> Markup + 'a) -> Self {
        self.add(OnPhone::Hidden, title, "stretch", cell)
    }

    /// Keeps the column that was added last only if `is_wanted`.
    pub fn only_if(mut self, is_wanted: bool) -> Self {
        self.columns.pop_if(|_| !is_wanted);
        self
    }

    fn add<R: Render>(
        mut self,
        on_phone: OnPhone,
        title: &'a str,
        class: &'static str,
        cell: impl Fn(&'a T) -> R + 'a,
    ) -> Self {
        self.columns.push(Column { title, class, on_phone, cell: Box::new(move |row| cell(row).render()) });
        self
    }

    fn row(&self, row: &'a T) -> Markup {
        let cells: Vec<_> = self.columns.iter().map(|column| (column, (column.cell)(row))).collect();
        let goes_under = |(column, cell): &&(&Column<T>, Markup)| {
            matches!(column.on_phone, OnPhone::Labelled | OnPhone::Bare) && !cell.0.is_empty()
        };
        let under: Vec<_> = cells.iter().filter(goes_under).collect();
        html! {
            tr { @for (column, cell) in &cells { td class=(column.classes()) { (cell) } } }
            @if !under.is_empty() {
                tr.under {
                    td colspan=(self.columns.iter().filter(|column| column.on_phone == OnPhone::Column).count()) {
                        div {
                            @for (column, cell) in under {
                                div { @if column.on_phone == OnPhone::Labelled { span.muted { (column.title) } " " } (cell) }
                            }
                        }
                    }
                }
            }
        }
    }
}

impl<T> Column<'_, T> {
    fn classes(&self) -> String {
        format!("{}{}", self.class, if self.on_phone == OnPhone::Column { "" } else { " wide" })
    }
}

impl<T> Render for Table<'_, T> {
    fn render(&self) -> Markup {
        table(
            html! { @for column in &self.columns { th class=(column.classes()) { (column.title) } } },
            html! { @for row in self.rows { (self.row(row)) } },
        )
    }
}

/// A table that is the same on every screen, and scrolls sideways where it does not fit.
pub fn table(head: Markup, rows: Markup) -> Markup {
    html! { div.scroll { table { thead { tr { (head) } } tbody { (rows) } } } }
}
