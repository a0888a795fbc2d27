//! Importing a roster, and the links with which its people claim their accounts.

use std::collections::{HashMap, HashSet};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::MemberView;
use super::members::ensure_room_for_members;
use crate::roster::{self, Person, Roster};
use crate::service::csv::{BYTE_ORDER_MARK, csv_line};
use crate::service::limits::OWNER_DAILY_CALLS;
use crate::service::links::{new_roster_link, roster_link_url};
use crate::service::lookup::{find_member, find_own_contest, lock_own_contest};
use crate::service::user_names::random_user_name;
use crate::service::{App, Error, Result, now};
use crate::store::{ContestStatus, Member, MemberChoice, Transaction, User, Window};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ImportedRoster {
    /// In the file's order.
    pub items: Vec<RosterRow>,
    /// How many members the contest has now.
    pub members: usize,
    /// The numbers of the rows that changed what was known of a member.
    pub corrected_rows: Vec<usize>,
    /// The headings of the columns that were not read.
    pub ignored_columns: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct RosterRow {
    pub user: String,
    pub full_name: String,
    pub student_id: Option<String>,
    pub email: Option<String>,
    /// Send it to the person. `null` once it has been used, and for somebody whose address the provider has verified.
    pub link: Option<String>,
}

fn refused(cause: String) -> Error {
    Error::Invalid(format!("the roster was not imported: {cause}"))
}

fn person_of(member: &Member) -> Option<Person> {
    Some(Person {
        full_name: member.full_name.clone()?,
        student_id: member.student_id.clone(),
        email: member.email.clone(),
    })
}

/// An id as it would be after a spreadsheet has dropped its leading zeros.
fn without_zeros(id: &Option<String>) -> Option<&str> {
    id.as_deref().map(|id| id.trim_start_matches('0'))
}

/// Whether a row that shares an id or an address with `known` is nevertheless somebody else, as when two class lists both
/// number their pupils from 1.
fn is_somebody_else(row: &Person, known: &Person) -> bool {
    let shared_keys = row.keys().filter(|key| known.keys().any(|other| other == *key)).count();
    let has_other_key = row.keys().any(|(what, value)| known.keys().any(|other| other.0 == what && other.1 != value));
    let (name, known_name) = (row.full_name.to_lowercase(), known.full_name.to_lowercase());
    let shares_a_word = name.split(' ').any(|word| known_name.split(' ').any(|other| other == word));
    name != known_name && shared_keys < 2 && (has_other_key || !shares_a_word)
}

/// For each row, the member who has its id or its address already. Accounts' own addresses are never looked at.
fn known_members<'a>(people: &[(usize, Person)], members: &'a [Member]) -> Result<Vec<Option<&'a Member>>> {
    let (mut by_key, mut by_name_and_id) = (HashMap::new(), HashMap::new());
    for member in members {
        by_key.extend(person_of(member).iter().flat_map(Person::keys).map(|key| (key, member)));
        by_name_and_id
            .extend(member.full_name.as_deref().zip(without_zeros(&member.student_id)).map(|key| (key, member)));
    }
    let mut rows_of_members = HashMap::new();
    let mut find = |(row, person): &(usize, Person)| {
        let refuse = |cause: String| Err(refused(format!("row {row}: {cause}")));
        let mut found = person.keys().filter_map(|key| by_key.get(&key).copied());
        let resaved = || by_name_and_id.get(&(person.full_name.as_str(), without_zeros(&person.student_id)?)).copied();
        let Some(member) = found.next().or_else(resaved) else { return Ok(None) };
        if let Some(other) = found.find(|other| other.id != member.id) {
            return refuse(format!(
                "its student id is that of {}, but its address is that of {}",
                member.user, other.user
            ));
        }
        if let Some(known) = person_of(member).filter(|known| is_somebody_else(person, known)) {
            return refuse(format!(
                "{:?} has the id or the address of {:?}, who is a member already. If it is the same person, change one thing at a time",
                person.full_name, known.full_name
            ));
        }
        match rows_of_members.insert(member.id, *row) {
            Some(earlier) => refuse(format!("it is the same member as row {earlier}, {}", member.user)),
            None => Ok(Some(member)),
        }
    };
    people.iter().map(&mut find).collect()
}

async fn new_accounts(tx: &mut Transaction, count: usize) -> Result<Vec<User>> {
    let mut accounts = Vec::new();
    while accounts.len() < count {
        let names: HashSet<_> = std::iter::repeat_with(random_user_name).take(count - accounts.len()).collect();
        accounts.extend(tx.insert_unclaimed_users(&Vec::from_iter(names), OWNER_DAILY_CALLS, now()).await?);
    }
    Ok(accounts)
}

impl App {
    /// The accounts of those people whose addresses the OpenID provider has verified, by address in lower case.
    async fn lock_verified_accounts(
        &self,
        tx: &mut Transaction,
        people: &[(usize, Person)],
    ) -> Result<HashMap<String, User>> {
        let Some(provider) = &self.policy.provider else { return Ok(HashMap::new()) };
        let addresses =
            people.iter().filter_map(|(_, person)| Some(person.email.as_ref()?.to_ascii_lowercase())).collect();
        let ids = tx.users_with_verified_emails(addresses).await?.iter().map(|account| account.id).collect();
        let locked = tx.lock_users(ids).await?.into_iter();
        let usable = locked.filter(|account| !account.banned && account.issuer.as_deref() == Some(provider.issuer()));
        Ok(usable.filter_map(|account| Some((account.verified_email.clone()?, account))).collect())
    }

    /// Adds the people who are new, and corrects the others. Nobody is removed. `origin` is the site's address.
    pub async fn import_roster(&self, user: &User, id: &str, file: Bytes, origin: &str) -> Result<ImportedRoster> {
        find_own_contest(&mut self.store.read().await?, user, id).await?;
        self.request_limits.create(user)?;
        let read = self.computations.share_of(user.id.into()).run(None, move |_| roster::read(&file)).await?;
        let Roster { people, ignored_columns } = read.map_err(refused)?;

        let mut tx = self.store.write_for(user.id).await?;
        let mut verified = self.lock_verified_accounts(&mut tx, &people).await?;
        let contest = lock_own_contest(&mut tx, user, id).await?;
        if contest.status == ContestStatus::Cancelled {
            return Err(Error::Conflict("the contest is cancelled".to_owned()));
        }
        let members = tx.members(contest.id, MemberChoice::All, Window::first(i64::MAX)).await?;
        let known = known_members(&people, &members)?;
        // Somebody who is on the roster already, under another address, does not get a second row.
        let listed: HashSet<_> =
            members.iter().filter(|member| member.full_name.is_some()).map(|member| member.user_id).collect();
        verified.retain(|_, account| !listed.contains(&account.id));
        let mut account_of = |person: &Person| verified.remove(&person.email.as_ref()?.to_ascii_lowercase());
        let existing: Vec<_> = (people.iter().zip(&known))
            .map(|((_, person), known)| known.cloned().or_else(|| Some(Member::of(&account_of(person)?, now()))))
            .collect();
        let strangers = existing.iter().filter(|member| member.is_none()).count();
        let all_members: HashSet<_> =
            members.iter().chain(existing.iter().flatten()).map(|member| member.user_id).collect();
        ensure_room_for_members(all_members.len() + strangers)?;
        let mut accounts = new_accounts(&mut tx, strangers).await?;
        let (mut saved, mut links, mut corrected_rows) = (Vec::new(), Vec::new(), Vec::new());
        for (((row, person), known), existing) in people.into_iter().zip(known).zip(existing) {
            let is_stranger = existing.is_none();
            let mut member =
                existing.unwrap_or_else(|| Member::of(&accounts.pop().expect("each stranger has an account"), now()));
            if is_stranger || member.link_expires_at.is_some_and(|time| time <= now()) {
                let link = new_roster_link(&contest, member.user_id);
                member.link_expires_at = Some(link.expires_at);
                links.push(link);
            }
            // A file that lacks one of the columns, or an id's leading zeros, leaves what is known of it.
            let lost_zeros = without_zeros(&person.student_id) == without_zeros(&member.student_id)
                && person.student_id.as_ref().map(String::len) < member.student_id.as_ref().map(String::len);
            let student_id = person.student_id.filter(|_| !lost_zeros).or(member.student_id);
            let member = Member {
                full_name: Some(person.full_name),
                student_id,
                email: person.email.or(member.email),
                ..member
            };
            corrected_rows.extend(known.filter(|known| person_of(known) != person_of(&member)).map(|_| row));
            saved.push(member);
        }
        tx.save_members(contest.id, &saved).await?;
        tx.save_links(&links).await?;
        tx.commit().await?;
        let row = |member: Member| RosterRow {
            link: roster_link_url(origin, &contest, &member),
            user: member.user,
            full_name: member.full_name.unwrap_or_default(),
            student_id: member.student_id,
            email: member.email,
        };
        Ok(ImportedRoster {
            items: saved.into_iter().map(row).collect(),
            members: all_members.len() + strangers,
            corrected_rows,
            ignored_columns,
        })
    }

    /// The roster with its unused links, as CSV for a mail merge.
    pub async fn roster_csv(&self, user: &User, id: &str, origin: &str) -> Result<String> {
        let mut db = self.store.snapshot().await?;
        let contest = find_own_contest(&mut db, user, id).await?;
        let members = db.members(contest.id, MemberChoice::All, Window::first(i64::MAX)).await?;
        let line = |member: Member| {
            let link = roster_link_url(origin, &contest, &member);
            csv_line(
                [Some(member.user), member.full_name, member.student_id, member.email, link]
                    .map(Option::unwrap_or_default),
            )
        };
        let header = [BYTE_ORDER_MARK.to_owned(), csv_line(["user", "full_name", "student_id", "email", "link"])];
        Ok(header
            .into_iter()
            .chain(members.into_iter().filter(|member| member.full_name.is_some()).map(line))
            .collect())
    }

    /// Replaces a link that has not been used. An account that has been claimed is not the organiser's to open.
    pub async fn renew_link(&self, user: &User, id: &str, name: &str, origin: &str) -> Result<MemberView> {
        let mut tx = self.store.write_for(user.id).await?;
        let contest = lock_own_contest(&mut tx, user, id).await?;
        let member = find_member(&mut tx, user, &contest, name).await?;
        if member.link_expires_at.is_none() {
            return Err(Error::Conflict(format!(
                "{} has been claimed, and only an administrator can reset it",
                member.user
            )));
        }
        tx.save_links(&[new_roster_link(&contest, member.user_id)]).await?;
        tx.commit().await?;
        self.member(user, id, name, origin).await
    }
}
