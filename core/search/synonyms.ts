import { stemmer } from "stemmer";

/** Other spellings of one thing. Groups end at a comma or a line's end; `_` joins the words of a phrase. */
const SAME = `
  repo repository, dir directory folder, db database, config configuration, env environment, doc docs documentation
  pr pull_request merge_request, k8s kubernetes kube, js javascript, ts typescript, py python, postgres postgresql pg
  auth authentication, org organization organisation, info information, msg message, img image, arg argument
  param parameter, var variable, func fn function, app application, pkg package, dep dependency, lib library
  stat statistic, spec specification, ns namespace, svc service, cmd command, exec execute, eval evaluate
  id identifier, md markdown, yml yaml, vm virtual_machine, ui user_interface, ai artificial_intelligence
  ml machine_learning, ci continuous_integration, os operating_system, regex regexp regular_expression
  login log_in sign_in signin, logout log_out sign_out, signup sign_up register, email mail e_mail
  perf performance, prod production, dev development, admin administrator, cert certificate, creds credential
  a11y accessibility, i18n internationalization, gh github, tf terraform, tx txn transaction, calc calculate
  analyze analyse analysis, summarize summarise summary, optimize optimise, color colour, license licence
  catalog catalogue, index indices, person people, child children, sync synchronize, init initialize
  max maximum, min minimum, avg average, num number, temp temporary, ref reference, diff difference
  crypto cryptocurrency, delete remove rm, mkdir create_directory, ls list, mv move, cp copy, nav navigate
  rollback roll_back, backup back_up, setup set_up, lookup look_up, shutdown shut_down, timezone time_zone
  write wrote written, send sent, run ran, find found, build built, make made, buy bought, break broke broken
`;

/** Words that tool authors and their users often put for one another. */
const ALIKE = `
  get fetch retrieve read show view, get obtain return, show display view print, list show enumerate browse
  search find lookup query locate, search look_for discover, search grep, find glob, read open cat
  create add new make, create generate produce, add insert append, create open new, create write compose draft
  update edit modify change, update patch set, change alter adjust, edit replace rewrite, rename move
  delete drop erase destroy purge discard wipe, delete clear clean cleanup, delete get_rid forget, delete uninstall
  run execute invoke call, run start launch trigger kick_off, start begin initiate, start spin_up, restart reboot
  stop kill terminate cancel abort, stop halt end shutdown, close quit exit, close dismiss, pause suspend
  resume restore continue unpause, undo revert rollback restore, reset clear, reload refresh, retry rerun
  save write store persist, remember memory recall, copy clone duplicate fork, download export, upload attach import
  send post publish submit, send notify, reply respond answer comment, comment note, deploy release publish ship
  check verify validate test, check inspect examine, analyze inspect review audit, debug troubleshoot diagnose
  describe explain detail, detail information metadata, summary overview digest, compare diff, merge combine join
  convert transform, calculate compute, count how_many number total, sum total aggregate, sort order rank
  monitor watch track, wait sleep delay, enable activate turn_on, disable deactivate turn_off, switch select change
  select choose pick, connect link attach, link relation relationship association, disconnect detach unlink
  navigate go_to open visit, click press tap, type fill enter input, hover mouse_over, scale resize, scale replica
  scrape crawl extract, extract parse, install setup, configure setting preference option, fix repair resolve
  approve accept confirm, reject decline deny, assign allocate, book reserve, buy purchase order, recommend suggest
  compress zip archive, think reason, schedule plan, predict forecast, optimize improve tune speed_up, mock simulate emulate
  issue ticket bug, issue work_item task, task todo, error exception crash failure, error bug problem, log output console
  log history, history timeline activity, status state health, status progress, metric statistic analytics
  performance slow speed latency, performance profile trace, memory heap ram, size big large, disk storage space
  user account member, user person, me whoami current_user, team group, organization company, customer client contact
  permission access role, password secret credential, key token, security vulnerability, cost price pricing billing
  payment pay charge, invoice bill, deal opportunity, project workspace, sprint iteration, version release revision
  pipeline workflow ci build, job task run, commit revision, label tag, tag category, code source, function method
  table collection, row record entry document, column field property attribute, schema structure, sql query database
  file document, content text body, path location, tree hierarchy structure, template boilerplate scaffold
  page tab, page webpage website site, url link address, web internet online, browser chrome, dialog popup alert modal
  network http request traffic, api endpoint, dropdown select option, keyboard key, element node, viewport window screen
  screenshot capture snapshot, image picture photo screenshot, chart graph plot diagram, video movie film clip
  audio sound voice speech, music song track, spreadsheet excel sheet xlsx, slide presentation powerpoint deck
  message chat, channel conversation thread, notification alert reminder, meeting event appointment calendar
  shell terminal command bash, container pod docker, server host machine instance, documentation manual guide reference
  documentation wiki, article paper publication, news headline article, recent latest last newest, multiple many batch bulk several
  location place address, route direction, weather forecast temperature, time date clock, currency money exchange_rate
  stock share equity, trip travel, hotel accommodation, job career, translate language
`;

export interface Synonym {
  /** One stem, or those of a phrase. */
  stems: readonly string[];
  isSame: boolean;
}

const table = new Map<string, Map<string, Synonym>>();
for (const [groups, isSame] of [
  [ALIKE, false],
  [SAME, true],
] as const) {
  for (const group of groups.trim().split(/\s*[,\n]\s*/)) {
    const members = group.split(" ").map((member) => member.split("_").map((word) => stemmer(word)));
    for (const member of members) {
      const others = table.get(member.join(" ")) ?? new Map<string, Synonym>();
      for (const stems of members) others.set(stems.join(" "), { stems, isSame });
      others.delete(member.join(" "));
      table.set(member.join(" "), others);
    }
  }
}

/** What may stand for a stem, or for two with a space between them. */
export function synonymsOf(stems: string): Synonym[] {
  return [...(table.get(stems)?.values() ?? [])];
}
