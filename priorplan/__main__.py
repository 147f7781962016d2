from priorplan.cli import app

app(prog_name="priorplan")
