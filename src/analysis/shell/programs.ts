// What is known about particular programs. To teach the rules about one, add a row to `PROGRAMS` and raise
// `RULES_VERSION`. A program without a row is still learned from. Only what is peculiar to one program, such as
// `git -C`, stays in the rule that needs it. Dangerous commands are matched as text, in `../lessons/danger.ts`.
//
// Hooks load this file, so it is plain data and imports nothing.

export const COMMAND_PURPOSES = ["test", "build", "lint", "typecheck", "format", "check"] as const;
export type CommandPurpose = (typeof COMMAND_PURPOSES)[number];

export type ProgramTrait =
  // How its command line is parsed.
  /** Only runs the rest of the line: `sudo`, `timeout`. */
  | "wrapper"
  /** A POSIX shell, which takes a script with `-c`. */
  | "shell"
  /** Runs a script, a module or inline code, which then names the action. */
  | "interpreter"
  /** Its first operand is a subcommand. */
  | "hasSubcommands"
  /** Its first operand is never a subcommand, even when it looks like one: `grep install`. */
  | "freeOperands"
  /** Has subcommands such as `add` and `get` that fetch no package. */
  | "notInstaller"

  // Whether it only reads.
  /** Prints the text of files, so an error message in its output is only quoted. */
  | "printsFiles"
  /** A subcommand that prints files or commits from version control. */
  | "printsHistory"
  /** Reports on files or the system, or filters text. */
  | "inspects"
  /** Only holds a command line together: `cd`, `echo`, `true`. */
  | "glue"
  /** A subcommand that lists things unless it is given a name. */
  | "listsByDefault"
  /** `-v` prints its version, where for other programs it means verbose. */
  | "shortVersionFlag"
  /** Manages containers. `SUBCOMMANDS.containerQuery` only read. */
  | "containers"

  // How it changes files.
  /** Creates, moves or deletes its operands, even one that is called `list`. */
  | "managesFiles"
  /** Prints its arguments, so they are the content of a file that it is redirected to. */
  | "echoes"
  /** Writes text that the command line itself holds. */
  | "writesText"
  /** Rewrites a file when given `-i`. */
  | "editsInPlace"
  /** Changes the files that a patch names. */
  | "appliesPatch"
  /** Creates its operand, and so can supply a missing file or folder. */
  | "createsPath"

  // What it is for. A purpose, such as "test", means that every run has that purpose.
  | CommandPurpose
  /** Takes the name of a task, script or subcommand, from which the purpose is read. */
  | "taskRunner"
  /** A task runner that also runs installed programs: `yarn jest`. */
  | "runsBinaries"
  /** A task runner that builds when given no task. */
  | "buildsByDefault"
  /** Runs another program, which one of its next words names: `npx`, `uv run`. */
  | "launcher"
  /** A launcher that takes a container or a folder before the program. */
  | "namesTarget"
  /** A launcher that is left out of a tool's name: `python -m pytest` is `pytest`. */
  | "transparent"

  // How it fails.
  /** Exits with 1 to answer "no". */
  | "predicate"
  /** May exit with 0 when the server answers with an error. */
  | "httpClient"
  /** Is used to see whether a file exists, so its errors are no mistakes. */
  | "probesFiles"
  /** Is blamed last for the error of a line with several commands. */
  | "seldomFails"

  // Whether it is worth a lesson.
  /** Is on every system, so it is never missing and never a discovery. */
  | "basic"
  /** Is so frequent that a line of only such commands is not even parsed for routines. */
  | "trivial"
  /** Is used alike in every project, so it is no part of a routine. */
  | "generic"
  /** A package manager whose subcommands are all generic. */
  | "genericInstaller"
  /** A subcommand that stages or resets files, and is generic whatever follows it. */
  | "editsWorktree"

  // How it counts in a fix.
  /** Means nothing without its operand. */
  | "needsOperand"
  /** Its operand is a folder, which may exist on one machine only. */
  | "takesFolder"
  /** Prepares an environment, like `SUBCOMMANDS.setsUp`. */
  | "setsUp"
  /** Ranks below the other changes that came with it. */
  | "housekeeping"
  /** Is not mentioned beside another change. */
  | "incidental"
  /** What it does depends on the project's own files, so the fix is not offered to other projects. */
  | "projectSpecific";

/** A key is a program, or a program and a subcommand. `python` also stands for `python3.12` and the like. */
const PROGRAMS: Record<string, readonly ProgramTrait[]> = {
  // Shell built-ins, and programs that run another command
  ".": ["generic", "needsOperand"],
  ":": ["glue"],
  "[": ["glue", "predicate"],
  "[[": ["glue"],
  break: ["glue"],
  cd: [
    "freeOperands",
    "glue",
    "trivial",
    "needsOperand",
    "takesFolder",
    "setsUp",
    "housekeeping",
    "incidental",
    "projectSpecific",
  ],
  command: ["predicate", "basic"],
  continue: ["glue"],
  doas: ["wrapper"],
  echo: ["freeOperands", "glue", "echoes", "writesText", "trivial"],
  env: ["wrapper", "inspects"],
  exec: ["wrapper"],
  exit: ["glue"],
  export: ["generic"],
  false: ["glue"],
  nice: ["wrapper"],
  nohup: ["wrapper"],
  popd: ["glue"],
  printf: ["freeOperands", "glue", "echoes", "writesText"],
  pushd: ["glue"],
  read: ["glue"],
  set: ["glue"],
  sleep: ["glue"],
  source: ["generic", "needsOperand", "setsUp"],
  stdbuf: ["wrapper"],
  sudo: ["wrapper"],
  test: ["glue", "predicate"],
  time: ["wrapper"],
  timeout: ["wrapper"],
  true: ["glue"],
  wait: ["glue"],
  "xvfb-run": ["wrapper"],

  // Shells, interpreters and compilers
  bash: ["shell", "interpreter", "launcher", "transparent", "generic"],
  cc: ["generic"],
  clang: ["shortVersionFlag", "generic"],
  dash: ["shell"],
  "g++": ["generic"],
  gcc: ["shortVersionFlag", "generic"],
  java: ["generic"],
  javac: ["generic"],
  node: ["interpreter", "shortVersionFlag", "launcher", "generic"],
  perl: ["interpreter", "shortVersionFlag", "editsInPlace", "generic"],
  php: ["interpreter", "shortVersionFlag", "launcher", "generic"],
  py: ["launcher"],
  pypy: ["interpreter"],
  pypy3: ["interpreter"],
  python: ["interpreter", "launcher", "transparent", "generic"],
  Rscript: ["interpreter", "generic"],
  ruby: ["interpreter", "shortVersionFlag", "launcher", "generic"],
  rustc: ["generic"],
  sh: ["shell", "interpreter", "launcher", "transparent", "generic"],
  tsx: ["interpreter", "launcher"],
  zsh: ["shell", "interpreter", "launcher", "transparent", "generic"],

  // PowerShell's cmdlets
  "Add-Content": ["managesFiles", "writesText", "basic"],
  "Copy-Item": ["managesFiles", "createsPath", "seldomFails", "basic", "needsOperand"],
  "ForEach-Object": ["glue"],
  "Format-List": ["inspects", "basic"],
  "Format-Table": ["inspects", "basic"],
  "Get-ChildItem": ["inspects", "probesFiles", "basic", "trivial"],
  "Get-Command": ["inspects", "predicate", "basic"],
  "Get-Content": ["printsFiles", "probesFiles", "basic", "trivial"],
  "Get-Item": ["inspects", "probesFiles", "basic"],
  "Get-Location": ["inspects", "basic"],
  "Get-Process": ["inspects", "basic"],
  "Measure-Object": ["inspects", "basic"],
  "Move-Item": ["managesFiles", "seldomFails", "basic", "needsOperand"],
  "New-Item": ["managesFiles", "createsPath", "seldomFails", "generic", "setsUp"],
  "Out-File": ["managesFiles", "writesText", "basic"],
  "Out-Null": ["glue"],
  "Out-String": ["glue"],
  "Pop-Location": ["glue"],
  "Push-Location": ["glue"],
  "Remove-Item": ["managesFiles", "seldomFails", "basic", "needsOperand", "housekeeping", "incidental"],
  "Resolve-Path": ["inspects", "probesFiles", "basic"],
  "Select-Object": ["inspects", "basic"],
  "Select-String": ["printsFiles", "basic", "trivial"],
  "Set-Content": ["managesFiles", "writesText", "basic"],
  "Sort-Object": ["inspects", "basic"],
  "Start-Sleep": ["glue"],
  "Test-Path": ["inspects", "predicate", "basic"],
  "Where-Object": ["glue"],
  "Write-Host": ["glue", "echoes"],
  "Write-Output": ["glue", "echoes", "writesText"],

  // Git and GitHub
  gh: ["hasSubcommands"],
  "gh api": ["httpClient"],
  git: ["hasSubcommands", "notInstaller"],
  "git add": ["editsWorktree", "housekeeping"],
  "git apply": ["appliesPatch", "editsWorktree"],
  "git blame": ["printsHistory"],
  "git branch": ["listsByDefault"],
  "git cat-file": ["printsHistory"],
  "git checkout": ["editsWorktree"],
  "git diff": ["printsHistory", "trivial"],
  "git grep": ["printsHistory"],
  "git log": ["printsHistory", "trivial"],
  "git remote": ["listsByDefault"],
  "git restore": ["editsWorktree"],
  "git show": ["printsHistory", "trivial"],
  "git stash": ["editsWorktree"],
  "git status": ["trivial"],
  "git tag": ["listsByDefault"],

  // Files, text and processes
  ack: ["printsFiles"],
  ag: ["printsFiles"],
  apply_patch: ["appliesPatch"],
  awk: ["printsFiles", "basic"],
  basename: ["inspects"],
  bat: ["printsFiles"],
  cat: ["freeOperands", "printsFiles", "writesText", "probesFiles", "basic", "trivial"],
  chmod: ["seldomFails", "generic", "setsUp"],
  cmp: ["inspects", "predicate"],
  column: ["inspects"],
  cp: ["freeOperands", "managesFiles", "createsPath", "seldomFails", "basic", "needsOperand"],
  cut: ["inspects", "basic"],
  date: ["inspects"],
  df: ["inspects"],
  diff: ["printsFiles", "predicate"],
  dirname: ["inspects"],
  du: ["inspects"],
  egrep: ["freeOperands", "printsFiles", "predicate"],
  fd: ["inspects"],
  fgrep: ["freeOperands", "printsFiles", "predicate"],
  file: ["inspects"],
  find: ["freeOperands", "inspects", "probesFiles", "basic", "trivial"],
  free: ["inspects"],
  grep: ["freeOperands", "printsFiles", "predicate", "probesFiles", "basic", "trivial"],
  head: ["printsFiles", "probesFiles", "basic", "trivial"],
  hexdump: ["inspects"],
  hostname: ["inspects"],
  id: ["inspects"],
  jq: ["printsFiles"],
  kill: ["seldomFails", "generic"],
  less: ["printsFiles"],
  ll: ["inspects"],
  ln: ["generic"],
  ls: ["freeOperands", "inspects", "probesFiles", "basic", "trivial"],
  lsof: ["inspects", "predicate"],
  man: ["freeOperands", "inspects"],
  md5sum: ["inspects"],
  mkdir: [
    "freeOperands",
    "managesFiles",
    "createsPath",
    "seldomFails",
    "trivial",
    "generic",
    "takesFolder",
    "setsUp",
  ],
  more: ["printsFiles"],
  mv: ["freeOperands", "managesFiles", "seldomFails", "basic", "needsOperand"],
  nl: ["printsFiles", "basic", "trivial"],
  nproc: ["inspects"],
  od: ["inspects"],
  patch: ["appliesPatch", "generic"],
  pgrep: ["inspects", "predicate"],
  pkill: ["generic"],
  printenv: ["inspects"],
  ps: ["inspects", "predicate"],
  pwd: ["inspects"],
  readlink: ["inspects"],
  realpath: ["inspects"],
  rg: ["freeOperands", "printsFiles", "predicate", "trivial"],
  rm: [
    "freeOperands",
    "managesFiles",
    "seldomFails",
    "basic",
    "trivial",
    "needsOperand",
    "housekeeping",
    "incidental",
  ],
  sed: ["printsFiles", "writesText", "editsInPlace", "seldomFails", "basic", "trivial"],
  sha256sum: ["inspects"],
  sort: ["inspects", "basic"],
  stat: ["inspects", "probesFiles"],
  strings: ["printsFiles"],
  tac: ["printsFiles"],
  tail: ["printsFiles", "probesFiles", "basic", "trivial"],
  tar: ["generic"],
  tee: ["writesText", "basic"],
  touch: ["freeOperands", "managesFiles", "generic", "needsOperand", "housekeeping"],
  tr: ["inspects", "basic"],
  tree: ["inspects"],
  type: ["inspects", "basic"],
  uname: ["inspects"],
  uniq: ["inspects", "basic"],
  unzip: ["generic"],
  wc: ["inspects", "probesFiles", "basic", "trivial"],
  whereis: ["inspects"],
  which: ["freeOperands", "inspects", "predicate", "basic"],
  whoami: ["inspects"],
  xargs: ["inspects"],
  xxd: ["inspects"],
  zcat: ["printsFiles"],

  // Network, services, containers and clouds
  aws: ["hasSubcommands"],
  az: ["hasSubcommands"],
  createdb: ["setsUp"],
  curl: ["httpClient", "generic"],
  docker: ["hasSubcommands", "shortVersionFlag", "containers", "launcher", "namesTarget"],
  "docker-compose": ["hasSubcommands", "containers", "launcher", "namesTarget"],
  gcloud: ["hasSubcommands"],
  helm: ["hasSubcommands"],
  http: ["httpClient"],
  https: ["httpClient"],
  kubectl: ["hasSubcommands", "notInstaller", "containers"],
  podman: ["hasSubcommands", "containers", "launcher", "namesTarget"],
  service: ["hasSubcommands"],
  systemctl: ["hasSubcommands"],
  terraform: ["hasSubcommands", "taskRunner"],
  wget: ["httpClient", "generic"],
  xh: ["httpClient"],

  // Test runners
  ava: ["test"],
  bats: ["test"],
  behave: ["test"],
  busted: ["test"],
  ctest: ["test"],
  cucumber: ["test"],
  gotestsum: ["test"],
  jest: ["test"],
  mocha: ["test"],
  nose2: ["test"],
  nosetests: ["test"],
  nox: ["test"],
  pest: ["test"],
  phpunit: ["test"],
  prove: ["test"],
  "py.test": ["test"],
  pytest: ["freeOperands", "test"],
  rspec: ["test"],
  tox: ["test"],
  unittest: ["test"],
  vitest: ["test"],

  // Build tools
  esbuild: ["build"],
  latexmk: ["build"],
  msbuild: ["build"],
  ninja: ["build"],
  rollup: ["build"],
  scons: ["build"],
  "sphinx-build": ["build"],
  tsdown: ["build"],
  tsup: ["build"],
  webpack: ["build"],
  xcodebuild: ["build"],

  // Linters, type checkers and formatters
  autopep8: ["format"],
  basedpyright: ["typecheck"],
  biome: ["taskRunner"],
  "biome check": ["lint"],
  black: ["format"],
  "clang-format": ["format"],
  "clang-tidy": ["lint"],
  eslint: ["lint"],
  flake8: ["lint"],
  gofmt: ["format"],
  gofumpt: ["format"],
  goimports: ["format"],
  "golangci-lint": ["lint"],
  hadolint: ["lint"],
  isort: ["format"],
  ktlint: ["lint"],
  markdownlint: ["lint"],
  mypy: ["typecheck"],
  oxlint: ["lint"],
  "php-cs-fixer": ["format"],
  phpcs: ["lint"],
  phpstan: ["typecheck"],
  pint: ["format"],
  "pre-commit": ["check"],
  prettier: ["format"],
  psalm: ["typecheck"],
  pylint: ["lint"],
  pyright: ["typecheck"],
  rubocop: ["lint"],
  ruff: ["taskRunner"],
  "ruff check": ["lint"],
  rustfmt: ["format"],
  shellcheck: ["lint"],
  shfmt: ["format"],
  standardrb: ["lint"],
  staticcheck: ["lint"],
  stylelint: ["lint"],
  stylua: ["format"],
  "svelte-check": ["typecheck"],
  swiftformat: ["format"],
  swiftlint: ["lint"],
  tflint: ["lint"],
  treefmt: ["format"],
  tsc: ["typecheck"],
  "vue-tsc": ["typecheck"],
  yamllint: ["lint"],
  yapf: ["format"],

  // Package managers, task runners and launchers
  apk: ["hasSubcommands"],
  "apt-get": ["hasSubcommands", "genericInstaller"],
  artisan: ["taskRunner"],
  bazel: ["taskRunner"],
  bazelisk: ["taskRunner"],
  brew: ["hasSubcommands"],
  bun: ["hasSubcommands", "shortVersionFlag", "taskRunner", "runsBinaries"],
  "bun run": ["projectSpecific"],
  bundle: ["hasSubcommands", "launcher"],
  bunx: ["launcher"],
  cabal: ["taskRunner"],
  cargo: ["hasSubcommands", "taskRunner"],
  "cargo check": ["typecheck"],
  composer: ["hasSubcommands", "taskRunner"],
  conda: ["hasSubcommands", "launcher"],
  coverage: ["launcher"],
  "cross-env": ["launcher"],
  dart: ["taskRunner"],
  deno: ["hasSubcommands", "taskRunner"],
  devbox: ["launcher"],
  direnv: ["launcher", "namesTarget"],
  django: ["taskRunner"],
  "django-admin": ["taskRunner"],
  dnf: ["hasSubcommands"],
  dotenv: ["launcher"],
  dotnet: ["hasSubcommands", "taskRunner"],
  dune: ["taskRunner"],
  flutter: ["taskRunner"],
  forge: ["taskRunner"],
  gem: ["hasSubcommands"],
  gmake: ["taskRunner", "buildsByDefault"],
  go: ["hasSubcommands", "taskRunner"],
  gradle: ["hasSubcommands", "shortVersionFlag", "taskRunner"],
  gradlew: ["hasSubcommands", "taskRunner"],
  hatch: ["taskRunner", "runsBinaries"],
  invoke: ["taskRunner"],
  just: ["hasSubcommands", "taskRunner", "projectSpecific"],
  lein: ["taskRunner"],
  make: ["hasSubcommands", "notInstaller", "taskRunner", "buildsByDefault", "projectSpecific"],
  "manage.py": ["hasSubcommands", "taskRunner"],
  meson: ["taskRunner"],
  micromamba: ["launcher"],
  mise: ["taskRunner", "runsBinaries"],
  mix: ["hasSubcommands", "taskRunner"],
  mvn: ["hasSubcommands", "shortVersionFlag", "taskRunner"],
  mvnw: ["taskRunner"],
  next: ["taskRunner"],
  ng: ["taskRunner"],
  nix: ["launcher"],
  npm: ["hasSubcommands", "shortVersionFlag", "taskRunner", "runsBinaries"],
  "npm run": ["projectSpecific"],
  npx: ["hasSubcommands", "launcher", "transparent"],
  nvm: ["hasSubcommands"],
  nx: ["taskRunner"],
  opam: ["hasSubcommands"],
  pdm: ["taskRunner", "runsBinaries"],
  pip: ["hasSubcommands", "genericInstaller"],
  pipenv: ["launcher"],
  pipx: ["hasSubcommands", "launcher"],
  pixi: ["launcher"],
  playwright: ["taskRunner"],
  pnpm: ["hasSubcommands", "shortVersionFlag", "taskRunner", "runsBinaries"],
  "pnpm run": ["projectSpecific"],
  poe: ["taskRunner"],
  poetry: ["hasSubcommands", "launcher"],
  rails: ["hasSubcommands", "taskRunner"],
  rake: ["hasSubcommands", "taskRunner", "projectSpecific"],
  rebar3: ["taskRunner"],
  rustup: ["hasSubcommands"],
  sbt: ["taskRunner"],
  "setup.py": ["taskRunner"],
  stack: ["taskRunner"],
  swift: ["taskRunner"],
  task: ["taskRunner"],
  turbo: ["taskRunner"],
  uv: ["hasSubcommands", "launcher"],
  uvx: ["launcher"],
  venv: ["setsUp"],
  vite: ["taskRunner"],
  yarn: ["hasSubcommands", "shortVersionFlag", "taskRunner", "runsBinaries"],
  "yarn run": ["projectSpecific"],
  yum: ["hasSubcommands"],
  zig: ["taskRunner"],
};

/** Other spellings of a program or a subcommand. */
const ALIASES = new Map([
  ["pip3", "pip"],
  ["apt", "apt-get"],
  ["npm i", "npm install"],
]);

const words = (list: string): ReadonlySet<string> => new Set(list.split(" "));

/** Subcommands that mean the same for any program, including one without a row. */
export const SUBCOMMANDS = {
  /** Fetches a package. */
  install: words("install add get require"),
  /** Only introduces another subcommand. */
  group: words("run exec compose mod tool pr issue auth stash submodule prisma"),
  /** Is taken for a subcommand even of an unknown program, so that `acme login` is no retry of `acme deploy`. */
  universal: words(
    "install init login auth configure setup migrate upgrade update generate seed sync deploy publish apply " +
      "push pull start stop restart up down",
  ),
  /** Only reads. */
  query: words("status list ls ls-files rev-parse freeze show info search view version help policy"),
  /** Only reads, for a program that manages containers. */
  containerQuery: words("ps images logs inspect get describe top"),
  /** Stands between a launcher or task runner and what it runs. */
  launch: words("run exec x dlx compose develop tool workspace run-script nextest"),
  /** Prepares an environment. */
  setsUp: words(
    "install ci i add get sync tidy download restore migrate generate build compile start up pull fetch " +
      "rebase stash login init config setup bootstrap format fmt use",
  ),
};

const TRAITS = new Map(Object.entries(PROGRAMS));
/** The programs that have a row for one of their subcommands. */
const WITH_SUBCOMMANDS = new Set(
  [...TRAITS.keys()].filter((key) => key.includes(" ")).map((key) => key.slice(0, key.lastIndexOf(" "))),
);
const VERSIONED_PYTHON = /^python[\d.]*$/;

function keyHasTrait(key: string, trait: ProgramTrait): boolean {
  return TRAITS.get(key)?.includes(trait) ?? false;
}

/** `program` is matched exactly, so strip any folder first. */
export function hasTrait(program: string, trait: ProgramTrait): boolean {
  const isPython = program.startsWith("python") && VERSIONED_PYTHON.test(program);
  return keyHasTrait(isPython ? "python" : program, trait) && !program.includes(" ");
}

export function subcommandHasTrait(
  program: string,
  subcommand: string | undefined,
  trait: ProgramTrait,
): boolean {
  return WITH_SUBCOMMANDS.has(program) && keyHasTrait(`${program} ${subcommand}`, trait);
}

/** The source of a regular expression that matches any key with one of `traits`, for rules that search text. */
export function programPattern(...traits: ProgramTrait[]): string {
  const names = [...TRAITS.keys()].filter((name) =>
    traits.some((trait) => TRAITS.get(name)?.includes(trait)),
  );
  return `(?:${names.join("|").replace(/[.+[]/g, "\\$&")})`;
}

export function resolveProgramAlias(name: string): string {
  return ALIASES.get(name) ?? name;
}

/** Whether `name` is a shell whose scripts are parsed as further commands. */
export function isShellInterpreter(name: string): boolean {
  return hasTrait(name, "shell") && hasTrait(name, "interpreter");
}
