(* Some optimum is the smallest players together and the others alone, and the greedy algorithm finds it. *)

Require Export Uniform.

Lemma count_cons (x : R) l : count (x :: l) = 1 + count l.
Proof. easy. Qed.
Lemma count_app (l l' : list R) : count (l ++ l') = count l + count l'.
Proof. apply sum_app. Qed.

Lemma concat_alone players : concat (alone players) = players.
Proof. induction players; simpl; congruence. Qed.

Lemma segment_partition S T : S <> [] -> partition_of (S ++ T) (S :: alone T).
Proof.
  split; [simpl; now rewrite concat_alone|]. now intros [|(? & ? & _)%in_map_iff].
Qed.

(** * One coalition is enough *)

(* Two coalitions cost no less than their largest player alone and all the others together. *)
Lemma gather r A B L : valid A -> all_positive (L :: B) -> Forall (fun n => n <= L) (A ++ B) ->
  total r (A ++ B) + r <= total r A + total r (L :: B).
Proof.
  intros HA (HL & HB)%Forall_cons_iff (HAL & HBL)%Forall_app.
  destruct (empty_or_not B) as [-> | Hne]; [rewrite app_nil_r, total_alone by easy; lra|].
  assert (HB' : valid B) by easy. change (L :: B) with ([L] ++ B).
  rewrite !total_app, total_alone, q_single by auto. replace (mass [L]) with L by (cbn; lra).
  pose proof (q_bounded A HA). pose proof (q_bounded B HB').
  pose proof (q_at_most A L HA HAL). pose proof (q_at_most B L HB' HBL).
  enough ((q A - q B) / (mass A + mass B) <= (L - q B) / (L + mass B)) by (unfold Rdiv in *; nra).
  apply div_le_iff; nra.
Qed.

Lemma gather_two r A B : valid A -> valid B ->
  exists S L, Permutation (A ++ B) (L :: S) /\ S <> [] /\ total r S + r <= total r A + total r B.
Proof.
  intros HA HB. destruct (largest (A ++ B)) as (L & HL & Hmax); [apply valid_app; auto|].
  assert (one_side : forall A B, valid A -> valid B -> In L B -> Forall (fun n => n <= L) (A ++ B) ->
    exists S, Permutation (A ++ B) (L :: S) /\ S <> [] /\ total r S + r <= total r A + total r B).
  { clear. intros A B HA HB (B' & E)%take_out Hmax. rewrite E in HB. exists (A ++ B').
    assert (E' : Permutation (A ++ B) (L :: A ++ B')) by permutation. rewrite E' in Hmax.
    repeat split; [easy | destruct HA; now destruct A |].
    rewrite E. apply gather; eauto using Forall_inv_tail. }
  apply in_app_or in HL as [HL | HL].
  - rewrite Permutation_app_comm in Hmax. destruct (one_side B A) as (S & ? & ? & ?); auto.
    exists S, L. repeat split; [permutation | easy | lra].
  - destruct (one_side A B) as (S & ?); eauto.
Qed.

Lemma one_coalition r P : Forall valid P -> P <> [] ->
  exists S T, Permutation (concat P) (S ++ T) /\ valid S /\ total r S + r * count T <= cost r P.
Proof.
  induction 1 as [|C P HC HP IH]; [easy|]. intros _. rewrite cost_cons.
  destruct (empty_or_not P) as [-> | (S & T & E & HS & Hcost)%IH].
  - exists C, []. split; [easy|]. split; [easy|]. cbn [count sum cost]. lra.
  - destruct (gather_two r C S HC HS) as (S' & L & E' & Hne & Hle). exists S', (L :: T).
    assert (Hpos : all_positive (L :: S')) by (rewrite <- E'; auto).
    split; [permutation|]. split; [split; eauto using Forall_inv_tail | rewrite count_cons; lra].
Qed.

(** * It may as well hold the smallest players *)

Lemma total_monotone r s l C : all_positive C -> 0 < s <= l -> total r (s :: C) <= total r (l :: C).
Proof.
  intros HC Hs. destruct (empty_or_not C) as [-> | Hne]; [rewrite !total_alone; lra|].
  destruct (Req_dec s l) as [-> | ?]; [lra|]. left. apply total_grows; [easy | lra].
Qed.

Lemma smallest_are_cheapest r players : ascending players -> all_positive players ->
  forall kept S T, all_positive kept -> Permutation players (S ++ T) ->
  exists S' T', players = S' ++ T' /\ length S' = length S /\ total r (S' ++ kept) <= total r (S ++ kept).
Proof.
  induction 1 as [|a players _ IH Ha]; intros Hpos kept S T Hkept E.
  { apply cut_of_nil in E as (-> & ->). exists [], []. repeat split. lra. }
  apply Forall_cons_iff in Hpos as (Ha0 & Hpos). specialize (IH Hpos (a :: kept)).
  apply cut_of_cons in E as [(S1 & ES & E) | (T1 & _ & E)].
  - destruct (IH S1 T) as (S' & T' & -> & Hlen & Hle); auto. exists (a :: S'), T'.
    rewrite ES. rewrite <- !Permutation_middle in Hle. simpl. auto.
  - destruct S as [|s S1]; [exists [], (a :: players); repeat split; lra|].
    destruct (IH S1 (s :: T1)) as (S' & T' & E' & Hlen & Hle); [auto | permutation |]. exists (a :: S'), T'.
    rewrite <- !Permutation_middle in Hle. rewrite E in Ha, Hpos. subst players. simpl. repeat split; auto.
    eapply Rle_trans; [exact Hle|]. apply Forall_inv in Ha. apply Forall_inv_tail, Forall_app in Hpos.
    apply total_monotone; [now apply Forall_app | lra].
Qed.

Lemma count_length (l : list R) : count l = INR (length l).
Proof. induction l; [easy|]. cbn [length]. rewrite count_cons, S_INR. lra. Qed.

Lemma some_segment_is_no_dearer r players P : valid players -> ascending players -> partition_of players P ->
  exists S T, players = S ++ T /\ S <> [] /\ total r S + r * count T <= cost r P.
Proof.
  intros Hvalid Hasc HP. pose proof (partition_valid _ _ (proj2 Hvalid) HP) as HPvalid. destruct HP as (E & _).
  destruct (one_coalition r P HPvalid) as (S & T & E' & (HS & _) & Hcost).
  { intros ->. rewrite E in Hvalid. now destruct Hvalid. }
  rewrite E' in E.
  destruct (smallest_are_cheapest r players Hasc (proj2 Hvalid) [] S T) as (S' & T' & -> & Hlen & Hle); auto.
  exists S', T'. rewrite !app_nil_r in Hle. apply Permutation_length in E. rewrite !app_length in E.
  repeat split; [now destruct S, S'|]. rewrite count_length in *. replace (length T') with (length T) by lia. lra.
Qed.

(** * The greedy algorithm *)

Lemma reluctance_lasts r G t t' : 0 < r -> valid G -> q G <= t <= t' -> appeal r t G < 0 -> appeal r t' (t :: G) < 0.
Proof.
  intros Hr HG Ht. pose proof (q_bounded G HG). unfold appeal. rewrite mass_cons. intros Hloses.
  assert (r < t) by nra.
  assert (q G <= q (t :: G)).
  { rewrite q_cons by easy. replace (q G) with (q G / 1) at 1 by field. apply div_le_iff; nra. }
  assert (r < mass G + q G) by nra.
  assert (0 <= (t' - t) * (mass G + q G - r)) by (apply Rmult_le_pos; lra). nra.
Qed.

Lemma joining_stays_dear r S : 0 < r -> forall G, valid G -> ascending S -> below G S ->
  (forall t rest, S = t :: rest -> appeal r t G < 0) -> total r G + r * count S <= total r (S ++ G).
Proof.
  intros Hr. induction S as [|t S IH]; intros G HG Hasc Hbelow Hloses; [cbn [count sum app]; lra|].
  specialize (Hloses t S eq_refl). apply StronglySorted_inv in Hasc as (Hasc & Ht). rewrite Forall_forall in Ht.
  assert (q G <= t) by (apply q_at_most, Forall_forall; auto with datatypes).
  pose proof (q_bounded G HG). pose proof (saving_sign r t G HG ltac:(lra)).
  rewrite count_cons. simpl. rewrite Permutation_middle.
  enough (total r (t :: G) + r * count S <= total r (S ++ t :: G)) by lra.
  apply IH; [apply valid_cons; auto; lra | easy | intros a b [<- | ?]; auto with datatypes |].
  intros t' rest ->. apply reluctance_lasts; auto with datatypes.
Qed.

Lemma grow_is_least r waiting : 0 < r -> forall G, valid G -> all_positive waiting -> ascending waiting ->
  below G waiting ->
  forall S T, waiting = S ++ T -> cost r (grow r G waiting) <= total r (S ++ G) + r * count T.
Proof.
  intros Hr. induction waiting as [|t later IH]; intros G HG Hpos Hasc Hbelow S T E.
  { symmetry in E. apply app_eq_nil in E as (-> & ->). cbn [grow app]. rewrite cost_cons. cbn [cost count sum]. lra. }
  pose proof (Forall_inv Hpos) as Ht. pose proof (gain_sign r t G HG Ht). pose proof (saving_sign r t G HG Ht).
  cbn [grow]. destruct Rle_dec as [Hjoins | Hstays].
  - apply StronglySorted_inv in Hasc as (Hasc & Hlater). rewrite Forall_forall in Hlater.
    specialize (IH (t :: G) ltac:(auto) (Forall_inv_tail Hpos) Hasc).
    specialize (IH ltac:(intros a b [<- | ?]; auto with datatypes)).
    destruct S as [|s S]; simpl in E |- *.
    + subst T. specialize (IH [] later eq_refl). rewrite count_cons. simpl in IH. lra.
    + injection E as <- ->. rewrite Permutation_middle. now apply IH.
  - rewrite cost_cons, cost_alone, E, count_app by easy.
    enough (total r G + r * count S <= total r (S ++ G)) by lra.
    rewrite E in Hasc, Hbelow. apply ascending_app in Hasc.
    apply joining_stays_dear; try easy; [intros a b ? ?; auto with datatypes|].
    intros s rest ->. injection E as <- _. lra.
Qed.

Lemma grow_partitions r waiting : forall G, G <> [] -> partition_of (G ++ waiting) (grow r G waiting).
Proof.
  induction waiting as [|t later IH]; intros G HG; cbn [grow]; [now apply (segment_partition G [])|].
  destruct Rle_dec; [|now apply segment_partition].
  destruct (IH (t :: G)) as (E & Hnil); [easy|]. split; [permutation | easy].
Qed.

Lemma greedy_partitions r players : partition_of players (greedy r players).
Proof. destruct players as [|n later]; [now split | now apply (grow_partitions r later [n])]. Qed.

Lemma greedy_is_least r players P : 0 < r -> all_positive players -> ascending players -> partition_of players P ->
  cost r (greedy r players) <= cost r P.
Proof.
  intros Hr Hpos Hasc HP. destruct players as [|n later].
  { destruct HP as (E%Permutation_nil & Hnil). destruct P as [|[|] P]; [simpl; lra | simpl in Hnil; tauto | easy]. }
  destruct (some_segment_is_no_dearer r (n :: later) P) as ([|s S] & T & E & HS & Hle); try easy.
  injection E as <- E. eapply Rle_trans, Hle. rewrite (Permutation_cons_append S).
  apply Forall_cons_iff in Hpos as (Hn & Hpos). apply StronglySorted_inv in Hasc as (Hasc & Hlater).
  rewrite Forall_forall in Hlater. apply grow_is_least; auto. intros a b [<- | []]. auto.
Qed.

Theorem greedy_is_optimal_proof : greedy_is_optimal.
Proof.
  intros r players (Hr & _ & Hpos) Hasc%sorted_ascends. split; auto using greedy_partitions, greedy_is_least.
Qed.
