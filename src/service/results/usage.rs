//! Adds the calls of ended matches to what their bots have used today.

use std::collections::BTreeMap;

use super::finished_match::FinishedMatch;
use crate::service::Result;
use crate::store::Transaction;

pub async fn count(tx: &mut Transaction, ended: &[FinishedMatch]) -> Result<()> {
    let mut usage = BTreeMap::new();
    for FinishedMatch { stored, spent, .. } in ended {
        for (bot, budget, calls) in
            [(stored.bot_a, spent.budget_a, spent.calls_a), (stored.bot_b, spent.budget_b, spent.calls_b)]
        {
            if let Some(bot) = bot.filter(|_| calls > 0) {
                *usage.entry((spent.day, bot, budget)).or_default() += u64::from(calls);
            }
        }
    }
    Ok(tx.add_usage(usage).await?)
}
